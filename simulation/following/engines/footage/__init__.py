"""The engine that shows real photos and videos."""
