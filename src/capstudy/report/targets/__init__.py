"""A module for each table and figure that belongs to no paper."""
