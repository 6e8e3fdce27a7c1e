"""A protocol's sounds as samples, and the limits that they must keep."""
