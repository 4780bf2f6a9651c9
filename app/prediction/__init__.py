"""One prediction record, made by one function, behind every interface."""
