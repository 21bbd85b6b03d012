"""Let mail clients use the model."""
