//! Whether a mangled C++ name means the same in every translation unit.
//!
//! This follows the grammar of the Itanium C++ ABI, and builds nothing. That ABI leaves the names of
//! private things to compilers. Clang writes `L` before a `static` name, `_GLOBAL__N` for an unnamed
//! namespace, and `$_` for an unnamed type. Unlike the demanglers for Rust it never goes back, so its
//! time is linear in the name.

/// Whether all of `name` parses, and no part of it is private to a translation unit.
pub fn is_external(name: &[u8]) -> bool {
    let mut parser = Parser { rest: name, depth: 0 };
    parser.eat("_Z") && parser.encoding().is_some() && parser.rest.is_empty()
}

const MAX_DEPTH: u32 = 200;

/// Each rule passes one production. It gives `None` for a private name, and for grammar that it lacks.
type Rule<'a> = fn(&mut Parser<'a>) -> Option<()>;

struct Parser<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// Passes the first of the space-separated `codes` that is next.
    fn eat_any(&mut self, codes: &str) -> bool {
        codes.split(' ').any(|code| self.eat(code))
    }

    fn run(&mut self, accepts: fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.rest) = self.rest.split_at(self.rest.iter().take_while(|c| accepts(c)).count());
        run
    }

    /// A number, which may be absent, and an underscore.
    fn index(&mut self) -> Option<()> {
        self.run(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
        self.eat("_").then_some(())
    }

    /// Passes `length` bytes, and then each of `rules`. All recursion goes through here.
    fn then(&mut self, length: usize, rules: &[Rule<'a>]) -> Option<()> {
        (self.rest, self.depth) = (self.rest.get(length..)?, self.depth + 1);
        (self.depth < MAX_DEPTH).then(|| rules.iter().try_for_each(|rule| rule(self)))??;
        self.depth -= 1;
        Some(())
    }

    /// Passes `length` bytes, and then `rule` any number of times up to an `E`.
    fn list(&mut self, length: usize, rule: Rule<'a>) -> Option<()> {
        self.then(length, &[])?;
        while !self.eat("E") {
            self.then(0, &[rule])?;
        }
        Some(())
    }

    fn encoding(&mut self) -> Option<()> {
        self.name()?;
        while !matches!(self.rest, [] | [b'E', ..]) {
            self.ty()?;
        }
        Some(())
    }

    fn name(&mut self) -> Option<()> {
        if self.eat("N") {
            self.run(|c| b"rVKRO".contains(c));
            return self.list(0, |p| if p.eat("M") { Some(()) } else { p.component() });
        }
        if !self.eat("Z") {
            self.eat("St");
            return self.component();
        }
        self.then(0, &[Self::encoding, |p| p.eat("E").then_some(()), Self::name])?;
        match self.rest {
            [b'_', b'0'..=b'9', ..] => self.then(2, &[]),
            [b'_', b'_', ..] => self.then(2, &[Self::index]),
            _ => Some(()),
        }
    }

    /// One part of a name, with its tags and its template arguments.
    fn component(&mut self) -> Option<()> {
        match self.rest {
            [b'0'..=b'9', ..] => self.identifier(),
            [b'S', b'a'..=b'z', ..] | [b'C' | b'D', b'0'..=b'3', ..] => self.then(2, &[]),
            [b'S' | b'T', ..] => self.then(1, &[Self::index]),
            [b'D', b't' | b'T', ..] => self.list(2, Self::expression),
            [b'U', b't', ..] => self.then(2, &[Self::index]),
            [b'U', b'l', ..] => self.list(2, Self::argument).and_then(|()| self.index()),
            // These operators are always members. Any other may be `static`, which has no mark.
            _ => self.eat_any("cl ix aS pt").then_some(()),
        }?;
        while self.eat("B") {
            self.identifier()?;
        }
        if self.eat("I") { self.list(0, Self::argument) } else { Some(()) }
    }

    fn identifier(&mut self) -> Option<()> {
        let text;
        let length = std::str::from_utf8(self.run(u8::is_ascii_digit)).ok()?.parse().ok()?;
        (text, self.rest) = self.rest.split_at_checked(length)?;
        (!text.starts_with(b"_GLOBAL__N") && !text.starts_with(b"$_")).then_some(())
    }

    fn ty(&mut self) -> Option<()> {
        match self.rest {
            [b'r' | b'V' | b'K' | b'P' | b'R' | b'O' | b'C', ..] => self.then(1, &[Self::ty]),
            [b'u', ..] => self.then(1, &[Self::component]),
            [b'a'..=b'z', ..] => self.then(1, &[]),
            [b'U', b'0'..=b'9', ..] => self.then(1, &[Self::component, Self::ty]),
            [b'F', ..] => self.list(1, Self::ty),
            [b'M', ..] => self.then(1, &[Self::ty, Self::ty]),
            [b'A', b'0'..=b'9' | b'_', ..] => self.then(1, &[Self::index, Self::ty]),
            [b'A', ..] => self.then(1, &[Self::expression, Self::index, Self::ty]),
            [b'D', b'v', ..] => self.then(2, &[Self::index, Self::ty]),
            [b'D', b'p' | b'o', ..] => self.then(2, &[Self::ty]),
            [b'D', b'F' | b'B' | b'U', ..] => {
                self.then(2, &[|p| p.eat("16b").then_some(()).or_else(|| p.index())])
            }
            [b'D', b'a' | b'c' | b'h' | b'i' | b'n' | b's' | b'u', ..] => self.then(2, &[]),
            _ => self.name(),
        }
    }

    /// A template argument, or the declaration of its parameter that may come before it.
    fn argument(&mut self) -> Option<()> {
        match self.rest {
            [b'X', ..] => self.list(1, Self::expression),
            [b'J', ..] => self.list(1, Self::argument),
            [b'L', ..] => self.expression(),
            [b'T', b'y' | b'p', ..] => self.then(2, &[]),
            [b'T', b'n', ..] => self.then(2, &[Self::ty]),
            [b'T', b't', ..] => self.list(2, Self::argument),
            _ => self.ty(),
        }
    }

    fn expression(&mut self) -> Option<()> {
        const UNARY: &str = "ps ng ad de co nt sz az sp sZ nx";
        const BINARY: &str = "pl mi ml dv rm an or eo ls rs eq ne lt gt le ge aa oo cm ix dt pt";
        let next = self.rest;
        match next {
            [b'L', b'_', b'Z', ..] => self.list(3, Self::encoding),
            [b'L', ..] => {
                self.then(1, &[Self::ty])?;
                self.run(|c| c.is_ascii_digit() || c.is_ascii_lowercase());
                self.eat("E").then_some(())
            }
            [b'f', b'p', ..] => self.then(2, &[Self::index]),
            [b's', b'r', b'N', ..] => self.list(3, Self::component).and_then(|()| self.component()),
            [b's', b'r', b'0'..=b'9', ..] => {
                self.list(2, Self::component).and_then(|()| self.component())
            }
            [b's', b'r', ..] => self.then(2, &[Self::ty, Self::component]),
            [b'c', b'l', ..] | [b'i', b'l', ..] => self.list(2, Self::expression),
            [b't', b'l', ..] => self.then(2, &[Self::ty, |p| p.list(0, Self::expression)]),
            [b's' | b'a', b't', ..] => self.then(2, &[Self::ty]),
            _ if self.eat_any("cv sc") => self.then(0, &[Self::ty, Self::expression]),
            _ if self.eat_any(UNARY) => self.then(0, &[Self::expression]),
            _ if self.eat_any(BINARY) => self.then(0, &[Self::expression as Rule; 2]),
            _ if self.eat("qu") => self.then(0, &[Self::expression as Rule; 3]),
            _ => self.component(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_external;

    #[test]
    fn only_a_name_with_no_private_part_is_external() {
        let external = "_Z4initPi _Z1kIL4Mode2EEvPi _ZN4demo5stageIfLi4EEEvPT_i _Z6L4initPi \
            _Z1kIZ1fvEUlvE_EvT_ _Z1kIiENSt9enable_ifIXgtstT_Li2EEvE4typeEPDF16bDv4_f";
        let other = "init _Z _Z4ini _ZL4initPi _ZL4step6ExtentPi _ZN4demoL4initEPi _Z1kI3$_0EvT_ \
            _ZN12_GLOBAL__N_14initEPi _Z1kIZL1fvEUlvE_EvT_ _Z4eachIZN2nsL3runEvEUlvE_EvT_Pi \
            _Z1kIXadL_ZL1xEEEvv _Z1kIZpl1AS0_EUlvE_EvT_ _Z4initPi.intern.1f";
        external.split(' ').for_each(|name| assert!(is_external(name.as_bytes()), "{name}"));
        other.split(' ').for_each(|name| assert!(!is_external(name.as_bytes()), "{name}"));
        for nested in ["P", "Z", "1aI", "DTnt"] {
            assert!(!is_external(format!("_Z1f{}", nested.repeat(100_000)).as_bytes()));
        }
    }
}
