"""The pages, and the report that is made from the same templates."""
