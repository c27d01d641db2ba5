//! Which syntax nodes declare a function, class or import, in each language.

use tree_sitter::Node;

use super::NAME_BYTES;
use crate::services::source::clip;

const FUNCTION: &str = "function";
const CLASS: &str = "class";
const IMPORT: &str = "import";

pub struct Language {
    pub name: &'static str,
    pub grammar: tree_sitter::Language,
    pub declarations: Declarations,
}

type Declarations = for<'a> fn(Node<'a>, &str) -> Vec<Declaration<'a>>;

pub struct Declaration<'a> {
    pub kind: &'static str,
    pub name: String,
    /// Where the signature ends.
    pub body: Option<Node<'a>>,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let (name, grammar, declarations): (_, _, Declarations) = match path.rsplit_once('.')?.1 {
            "py" | "pyi" => ("python", tree_sitter_python::LANGUAGE, python),
            "js" | "jsx" | "mjs" | "cjs" => ("javascript", tree_sitter_javascript::LANGUAGE, script),
            "ts" | "mts" | "cts" => ("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT, script),
            "tsx" => ("typescript", tree_sitter_typescript::LANGUAGE_TSX, script),
            "go" => ("go", tree_sitter_go::LANGUAGE, go),
            "java" => ("java", tree_sitter_java::LANGUAGE, java),
            "rs" => ("rust", tree_sitter_rust::LANGUAGE, rust),
            _ => return None,
        };
        Some(Self { name, grammar: grammar.into(), declarations })
    }
}

/// Whether the node only puts keywords or decorators before the declaration inside it.
pub fn is_wrapper(node: Node) -> bool {
    matches!(
        node.kind(),
        "export_statement"
            | "ambient_declaration"
            | "lexical_declaration"
            | "variable_declaration"
            | "type_declaration"
    )
}

pub fn is_decoration(node: Node) -> bool {
    matches!(node.kind(), "decorator" | "attribute_item" | "annotation" | "marker_annotation")
}

/// Where a declaration begins, once the decorations that are part of its node are passed.
pub fn start_after_decorations(node: Node) -> usize {
    let parts = children(node).into_iter().flat_map(|child| match child.kind() {
        "modifiers" => children(child),
        _ => vec![child],
    });
    parts.into_iter().find(|part| !is_decoration(*part) && !part.is_extra()).unwrap_or(node).start_byte()
}

fn python<'a>(node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    match node.kind() {
        "function_definition" => named(FUNCTION, node, text),
        "class_definition" => named(CLASS, node, text),
        "import_from_statement" => import(node.child_by_field_name("module_name"), text),
        "future_import_statement" => import(node.child(1), text),
        "import_statement" => node
            .children_by_field_name("name", &mut node.walk())
            .flat_map(|module| import(module.child_by_field_name("name").or(Some(module)), text))
            .collect(),
        _ => Vec::new(),
    }
}

/// JavaScript and TypeScript.
fn script<'a>(node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "method_definition"
        | "method_signature"
        | "abstract_method_signature" => named(FUNCTION, node, text),
        "class_declaration" | "abstract_class_declaration" | "interface_declaration" | "enum_declaration" => {
            named(CLASS, node, text)
        }
        "type_alias_declaration" => declare(CLASS, field("name"), field("value"), text),
        "variable_declarator" | "public_field_definition" => bound(field("name"), field("value"), text),
        "field_definition" => bound(field("property"), field("value"), text),
        "pair" => bound(field("key"), field("value"), text),
        "assignment_expression" => {
            bound(field("left").map(|left| left.child_by_field_name("property").unwrap_or(left)), field("right"), text)
        }
        "export_statement" if field("value").is_some() => {
            bound(children(node).into_iter().find(|child| child.kind() == "default"), field("value"), text)
        }
        "import_statement" | "import_require_clause" | "export_statement" => import(field("source"), text),
        "call_expression" => call(node, text).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// A function or class that takes its name from what it is assigned to, also through one call such
/// as `memo(() => {})`.
fn bound<'a>(name: Option<Node>, value: Option<Node<'a>>, text: &str) -> Vec<Declaration<'a>> {
    let Some(value) = value else { return Vec::new() };
    if value.kind() == "class" {
        return declare(CLASS, name, value.child_by_field_name("body"), text);
    }
    let wrapped = || value.child_by_field_name("arguments")?.named_child(0).and_then(function_body);
    match function_body(value).or_else(|| wrapped().filter(|body| body.kind() == "statement_block")) {
        Some(body) if name.is_some_and(|name| !name.kind().ends_with("_pattern")) => {
            declare(FUNCTION, name, Some(body), text)
        }
        _ => Vec::new(),
    }
}

fn function_body(node: Node) -> Option<Node> {
    let is_function = matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function");
    node.child_by_field_name("body").filter(|_| is_function)
}

/// `require("module")`, or a test or route such as `it("adds", () => {})`, named `it adds`.
fn call<'a>(node: Node<'a>, text: &str) -> Option<Declaration<'a>> {
    let arguments = node.child_by_field_name("arguments")?;
    let label = arguments.named_child(0).filter(|first| matches!(first.kind(), "string" | "template_string"))?;
    let callee = source(node.child_by_field_name("function")?, text);
    if matches!(callee, "require" | "import") {
        return import(Some(label), text).pop();
    }
    let body = children(arguments).into_iter().rev().find_map(function_body)?;
    Some(Declaration { kind: FUNCTION, name: format!("{callee} {}", unquoted(label, text)), body: Some(body) })
}

fn go<'a>(node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    match node.kind() {
        "function_declaration" | "method_declaration" | "method_elem" => named(FUNCTION, node, text),
        "type_spec" | "type_alias" => {
            let members = node
                .child_by_field_name("type")
                .filter(|shape| matches!(shape.kind(), "struct_type" | "interface_type"));
            declare(CLASS, node.child_by_field_name("name"), members.and_then(|shape| shape.child(1)), text)
        }
        "import_spec" => import(node.child_by_field_name("path"), text),
        _ => Vec::new(),
    }
}

fn java<'a>(node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    match node.kind() {
        "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
            named(FUNCTION, node, text)
        }
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => named(CLASS, node, text),
        "import_declaration" => import(node.named_child(0), text),
        _ => Vec::new(),
    }
}

fn rust<'a>(node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "function_item" | "function_signature_item" => named(FUNCTION, node, text),
        "macro_definition" => declare(FUNCTION, field("name"), node.child(2), text),
        "struct_item" | "enum_item" | "union_item" | "trait_item" => named(CLASS, node, text),
        "impl_item" => {
            let name = field("type").map(|name| name.child_by_field_name("type").unwrap_or(name));
            declare(CLASS, name, field("body"), text)
        }
        "use_declaration" => {
            let path = |used: Node<'a>| match used.kind() {
                "scoped_use_list" | "use_as_clause" => used.child_by_field_name("path").unwrap_or(used),
                "use_wildcard" => used.named_child(0).unwrap_or(used),
                _ => used,
            };
            import(field("argument").map(path), text)
        }
        "extern_crate_declaration" => import(field("name"), text),
        _ => Vec::new(),
    }
}

fn named<'a>(kind: &'static str, node: Node<'a>, text: &str) -> Vec<Declaration<'a>> {
    // In Python, comments may stand between the colon and the body.
    let colon = || children(node).into_iter().find(|child| child.kind() == ":");
    declare(kind, node.child_by_field_name("name"), colon().or(node.child_by_field_name("body")), text)
}

fn import<'a>(module: Option<Node>, text: &str) -> Vec<Declaration<'a>> {
    declare(IMPORT, module, None, text)
}

fn declare<'a>(kind: &'static str, name: Option<Node>, body: Option<Node<'a>>, text: &str) -> Vec<Declaration<'a>> {
    let name = name.map(|name| unquoted(name, text)).filter(|name| !name.is_empty());
    name.map(|name| Declaration { kind, name: name.into(), body }).into_iter().collect()
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn unquoted<'t>(node: Node, text: &'t str) -> &'t str {
    source(node, text).trim_matches(['"', '\'', '`'])
}

fn source<'t>(node: Node, text: &'t str) -> &'t str {
    clip(text.get(node.byte_range()).unwrap_or_default(), NAME_BYTES)
}
