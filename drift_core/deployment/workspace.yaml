load_from:
  - python_module:
      module_name: education_finance_assets.definitions
      location_name: education_finance_assets
