"""Our problems and scores inside other frameworks, and theirs inside ours."""
