"""One module for each lesson, named l<number>_<address>. It defines a TITLE and its PARTS."""
