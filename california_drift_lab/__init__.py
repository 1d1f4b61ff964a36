"""A lab that scores drift monitors against real harm to a house-price model."""
