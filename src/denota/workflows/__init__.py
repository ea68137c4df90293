"""Jobs that need both the linkers and the readers and writers of files: linking a document, exporting, evaluating."""
