"""Which of the changed functions ran."""
