"""Ocelot's datasets: the format, the reader, the gates, the report and the exports."""
