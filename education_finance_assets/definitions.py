"""The code location that workspace.yaml loads."""

from education_finance_assets.defs import build_definitions
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study

defs = build_definitions(
    EducationSettings.load_served().release_years(), lambda: Study.open(EducationSettings.load_served())
)
