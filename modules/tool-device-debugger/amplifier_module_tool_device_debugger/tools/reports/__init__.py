"""Reading what ReportCrash, sample and spindump write."""
