from education_finance_assets.cli import app

app(prog_name="education-finance")
