"""How the caption model in the package is made. None of this ships."""
