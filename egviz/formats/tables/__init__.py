"""From the cells of a file to a table: parsing, the roles of columns, and the choices that a user makes."""
