"""Systems that users write as a subclass of `capstudy.System`."""
