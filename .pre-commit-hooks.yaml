# Hooks for https://pre-commit.com. docs/pull-requests.md shows how to use them.
- id: xmlgate-schema-check
  name: check XSD schemas
  description: Compiles each schema in the repository.
  entry: xmlgate schema check --quiet --each
  # A change to one file can break the schemas that include it, so all of them are checked.
  args: [.]
  pass_filenames: false
  files: (?i)\.xsd$
  language: rust
- id: xmlgate-validate
  name: validate XML documents
  description: Validates each changed document against the schema that it names, or against --schema.
  entry: xmlgate validate --quiet
  args: [--schema-optional]
  files: (?i)\.xml$
  require_serial: true
  language: rust
