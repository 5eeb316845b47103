"""One module for each rule of the workflow: read the inputs, call the library, write."""
