"""The HTML, JSON, Markdown, CSV and terminal reports. All are made from `report.json` alone."""
