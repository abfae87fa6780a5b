"""One module for each family of commands. They import the work inside the command, to keep --help instant."""
