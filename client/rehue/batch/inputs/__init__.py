"""What users hand in: folders of images, the sidecars beside them, and catalogs saved by a spreadsheet."""
