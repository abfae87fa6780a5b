"""IIIF's Presentation, Image and Content Search APIs, as the service and the export both give them."""
