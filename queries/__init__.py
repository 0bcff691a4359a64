"""Every SPARQL query, one file each."""
