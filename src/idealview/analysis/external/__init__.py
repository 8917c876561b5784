"""Other labs' tables: their forms, their reference thresholds and their figures."""
