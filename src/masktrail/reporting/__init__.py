"""One HTML file that shows a run, its scores over time, and where to look."""

from masktrail.reporting.document import check_replaceable, write_report
from masktrail.reporting.findings import Findings, Reference

__all__ = ["Findings", "Reference", "check_replaceable", "write_report"]
