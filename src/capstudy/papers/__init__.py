"""The papers that capstudy reproduces, each in a folder with all that is particular to it.

A folder has paper.yaml (its systems, rounds of judging and published figures), claims.yaml (its
findings), and a module for each of its tables and figures. The library finds them by the folder.
"""
