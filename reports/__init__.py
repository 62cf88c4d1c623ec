"""The HTML, Markdown, CSV and terminal reports. All are made from what `report.json` holds."""
