//! `xs:any` and `xs:anyAttribute`.

use super::Builder;
use crate::message::shown;
use crate::xml::chars::is_ncname;
use crate::xsd::schema::definitions::namespace_of;
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::{
    ExcludedNames, NameId, NamespaceId, Namespaces, ProcessContents, Wildcard, WildcardId, sorted,
};

impl Builder<'_, '_> {
    pub(super) fn wildcard(&mut self, item: Item) -> WildcardId {
        let namespaces = match (item.token("namespace"), item.token("notNamespace")) {
            (None | Some("##any"), None) => Namespaces::ANY,
            (Some("##other"), None) => Namespaces::Not(sorted([NamespaceId::NONE, item.target])),
            (Some(list), None) => Namespaces::Only(self.namespace_list(item, list)),
            (allowed, Some(list)) => {
                if allowed.is_some() {
                    let text = "'namespace' and 'notNamespace' cannot both be given";
                    self.problems.error(item.place(), "schema.attribute", "src-wildcard", text);
                }
                Namespaces::Not(self.namespace_list(item, list))
            }
        };
        let process = match item.token("processContents") {
            Some("skip") => ProcessContents::Skip,
            Some("lax") => ProcessContents::Lax,
            _ => ProcessContents::Strict,
        };
        let excluded = self.excluded_names(item, &namespaces);
        self.add_wildcard(Wildcard { namespaces, excluded, process, place: item.place() })
    }

    pub(super) fn add_wildcard(&mut self, wildcard: Wildcard) -> WildcardId {
        self.schema.wildcards.push(wildcard);
        WildcardId::new(self.schema.wildcards.len() - 1)
    }

    fn namespace_list(&mut self, item: Item, list: &str) -> Vec<NamespaceId> {
        sorted(lexical::words(list).map(|word| match word {
            "##targetNamespace" => item.target,
            "##local" => NamespaceId::NONE,
            uri => self.schema.names.intern_namespace(uri),
        }))
    }

    fn excluded_names(&mut self, item: Item, namespaces: &Namespaces) -> ExcludedNames {
        let mut excluded = ExcludedNames::default();
        for word in lexical::words(item.token("notQName").unwrap_or_default()) {
            match word {
                "##defined" => excluded.defined = true,
                "##definedSibling" if item.kind() == "any" => excluded.siblings = true,
                qname => match self.excluded_name(item, qname, namespaces) {
                    Ok(name) => excluded.names.push(name),
                    Err(fault) => {
                        let text = format!("'{}' in 'notQName' {fault}", shown(qname));
                        self.problems.error(item.place(), "schema.attribute", "w-props-correct.4", text);
                    }
                },
            }
        }
        ExcludedNames { names: sorted(excluded.names), ..excluded }
    }

    fn excluded_name(
        &mut self,
        item: Item,
        qname: &str,
        namespaces: &Namespaces,
    ) -> Result<NameId, &'static str> {
        let ((prefix, local), names) = (lexical::split_qname(qname), &mut self.schema.names);
        if !is_ncname(local) {
            return Err("is neither a name nor a keyword that this wildcard takes");
        }
        let uri = namespace_of(item, prefix, names).ok_or("has a prefix that is not declared")?.to_owned();
        let namespace = names.intern_namespace(&uri);
        if !namespaces.contains(namespace) {
            return Err("is in a namespace that the wildcard does not allow anyway");
        }
        Ok(names.intern(namespace, local))
    }
}
