use super::*;

/// One line per symbol: lines, kind, name and signature, indented by depth.
fn described(path: &str, text: &str) -> String {
    let outline = outline(path, text).unwrap().unwrap();
    assert!(!outline.has_errors);
    let line = |s: &Symbol| {
        let indent = "  ".repeat(s.depth as usize);
        format!("{indent}{}-{} {} {}: {}\n", s.start_line, s.end_line, s.kind, s.name, s.signature)
    };
    outline.symbols.iter().map(line).collect()
}

#[test]
fn python() {
    let text = "\
import os, a.b as c
from .models import User

@register
class Cart(Base):
    @property
    @cached
    async def total(
        self, tax: float,
    ) -> int:  # in cents
        def inner(): pass
        return 1
";
    let expected = "\
1-1 import os: import os, a.b as c
1-1 import a.b: import os, a.b as c
2-2 import .models: from .models import User
4-12 class Cart: class Cart(Base)
  6-12 function total: async def total(self, tax: float) -> int
    11-11 function inner: def inner()
";
    assert_eq!(described("a.py", text), expected);
    assert_eq!(described("a.py", &format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
}

#[test]
fn javascript() {
    let text = "\
import { a } from './a.js';
const fs = require('fs');
export const add = async (x, y) => {
  return [x].map((n) => n + y);
};
class Cart extends Base {
  clear = () => {};
  total() {}
}
module.exports.run = function (job) {};
it('adds up', () => {});
export default function () {}
";
    let expected = "\
1-1 import ./a.js: import { a } from './a.js'
2-2 import fs: require('fs')
3-5 function add: export const add = async (x, y) =>
6-9 class Cart: class Cart extends Base
  7-7 function clear: clear = () =>
  8-8 function total: total()
10-10 function run: module.exports.run = function (job)
11-11 function it adds up: it('adds up', () =>
12-12 function default: export default function ()
";
    assert_eq!(described("a.js", text), expected);
}

#[test]
fn typescript() {
    let text = "\
export * from './b';
export interface Store { get(key: string): number; }
type Id = { value: string };
@Injectable()
export class Api<T> {
  @Get('/')
  list(page: number): T[] {
    return [];
  }
}
";
    let expected = "\
1-1 import ./b: export * from './b'
2-2 class Store: export interface Store
  2-2 function get: get(key: string): number
3-3 class Id: type Id
4-10 class Api: export class Api<T>
  6-9 function list: list(page: number): T[]
";
    assert_eq!(described("a.ts", text), expected);
    assert_eq!(
        described("a.tsx", "const Row = memo(() => { return <b/>; });"),
        "1-1 function Row: const Row = memo(() =>\n"
    );
}

#[test]
fn go() {
    let text = "\
package a
import (
\t\"fmt\"
\tlog \"example.test/log\"
)
type Cart struct {
\titems int
}
type (
\tID string
\tSizer interface { Size() int }
)
func (c *Cart) Total(tax int) (int, error) {
\treturn 0, nil
}
";
    let expected = "\
3-3 import fmt: \"fmt\"
4-4 import example.test/log: log \"example.test/log\"
6-8 class Cart: type Cart struct
10-10 class ID: ID string
11-11 class Sizer: Sizer interface
  11-11 function Size: Size() int
13-15 function Total: func (c *Cart) Total(tax int) (int, error)
";
    assert_eq!(described("a.go", text), expected);
}

#[test]
fn java() {
    let text = "\
import java.util.List;
public class Cart implements Sized {
    Cart() {}
    @Override
    public int size() throws IOException {
        return 0;
    }
    record Line(int n) {}
}
";
    let expected = "\
1-1 import java.util.List: import java.util.List
2-9 class Cart: public class Cart implements Sized
  3-3 function Cart: Cart()
  4-7 function size: public int size() throws IOException
  8-8 class Line: record Line(int n)
";
    assert_eq!(described("Cart.java", text), expected);
}

#[test]
fn rust() {
    let text = "\
use std::io::{Read, Write};
#[derive(Debug)]
/// A cart.
pub struct Cart<T> { items: T }
impl<T> Sized for Cart<T> {
    #[inline]
    fn size(&self) -> usize {
        0
    }
}
mod tests { fn adds() {} }
";
    let expected = "\
1-1 import std::io: use std::io::{Read, Write}
2-4 class Cart: pub struct Cart<T>
5-10 class Cart: impl<T> Sized for Cart<T>
  6-9 function size: fn size(&self) -> usize
11-11 function adds: fn adds()
";
    assert_eq!(described("a.rs", text), expected);
}

#[test]
fn syntax_errors_leave_the_rest_of_a_file() {
    for (path, text) in [
        ("a.py", "def before():\n    pass\ndef broken():\n    x = = 1\ndef after():\n    pass\n"),
        ("a.js", "function before() {}\nfunction broken() { let = = 1; }\nfunction after() {}\n"),
        ("a.ts", "function before() {}\nfunction broken() { let x: = 1; }\nfunction after() {}\n"),
        ("a.go", "package a\nfunc before() {}\nfunc broken() { x := := 1 }\nfunc after() {}\n"),
        ("A.java", "class A {\nvoid before() {}\nvoid broken() { int = = 1; }\nvoid after() {}\n}\n"),
        ("a.rs", "fn before() {}\nfn broken() { let = = 1; }\nfn after() {}\n"),
    ] {
        let outline = outline(path, text).unwrap().unwrap();
        let has = |name: &str| outline.symbols.iter().any(|symbol| symbol.name == name);
        assert!(outline.has_errors && has("before") && has("after"), "{path}: {outline:?}");
    }
}

#[test]
fn extreme_files_get_an_answer() {
    assert_eq!(outline("notes.txt", "def a(): pass"), Ok(None));
    assert_eq!(outline("a.py", &"#\n".repeat(MAX_BYTES)), Err(ReadError::TooLarge));
    assert_eq!(outline("a.py", &format!("import a{}", ",a".repeat(MAX_SYMBOLS))), Err(ReadError::TooLarge));
    let nested = format!("{}{}", "function f(){".repeat(10_000), "}".repeat(10_000));
    assert_eq!(outline("a.js", &nested).unwrap().unwrap().symbols.last().unwrap().depth, 9_999);
    for (levels, step, fits) in [
        (250, " ", true),
        (600, " ", false),
        (
            600, " \
", false,
        ),
    ] {
        let blocks: String = (0..levels)
            .map(|depth| {
                format!(
                    "{}if 'a':
",
                    step.repeat(depth)
                )
            })
            .collect();
        assert_eq!(outline("a.py", &blocks).is_ok(), fits);
    }
    let long = outline("a.rs", &format!("fn a({}) {{}}", "é: u8, ".repeat(1000))).unwrap().unwrap();
    assert!(long.symbols[0].signature.len() <= SIGNATURE_BYTES);
}
