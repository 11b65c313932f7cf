//! Simple types: the built-in ones, facets, lists and unions.
