"""Videos, bags and folders of images, read as stamped frames."""
