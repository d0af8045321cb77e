"""Choose a photo's adjustment from its signature: by `auto`, or by the method of the enhancement paper."""
