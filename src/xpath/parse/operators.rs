//! The operators, from the loosest to the tightest.

use super::Parser;
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::expr::{ExprId, Op, SetOperator, Style};
use crate::xpath::value::{Arithmetic, AtomicType, Comparison};

/// The general and the value form of each comparison. A symbol comes before those that it starts with.
const COMPARISONS: [(&str, &str, Comparison); 6] = [
    ("=", "eq", Comparison::Equal),
    ("!=", "ne", Comparison::NotEqual),
    ("<=", "le", Comparison::LessOrEqual),
    ("<", "lt", Comparison::Less),
    (">=", "ge", Comparison::GreaterOrEqual),
    (">", "gt", Comparison::Greater),
];

impl Parser<'_> {
    /// `[8] OrExpr`
    pub(super) fn or(&mut self) -> Result<ExprId> {
        self.connected("or", |parser| parser.connected("and", Self::comparison))
    }

    fn connected(&mut self, word: &str, operand: fn(&mut Self) -> Result<ExprId>) -> Result<ExprId> {
        let first = operand(self)?;
        let mut operands = Vec::new();
        while self.scanner.eat_word(word) {
            operands.push(operand(self)?);
        }
        if operands.is_empty() {
            return Ok(first);
        }
        operands.insert(0, first);
        Ok(self.compiler.connect(word == "and", &operands))
    }

    /// `[10] ComparisonExpr`
    fn comparison(&mut self) -> Result<ExprId> {
        let left = self.concatenation()?;
        for (token, comparison) in
            [("is", Comparison::Equal), ("<<", Comparison::Less), (">>", Comparison::Greater)]
        {
            if self.eat_operator(token) {
                let right = self.concatenation()?;
                return Ok(self.compiler.add(Op::CompareNodes(comparison, left, right)));
            }
        }
        for (symbol, word, comparison) in COMPARISONS {
            let style = match self.scanner.eat(symbol) {
                true if self.context.is_1_0 => Style::General1,
                true => Style::General,
                false if self.scanner.eat_word(word) => Style::Value,
                false => continue,
            };
            let right = self.concatenation()?;
            let compared = self.compiler.compare(comparison, style, left, right);
            return if self.context.is_1_0 { self.chained(compared) } else { Ok(compared) };
        }
        Ok(left)
    }

    /// XPath 1.0 allows `a = b = c`, and reads it from the left.
    fn chained(&mut self, mut left: ExprId) -> Result<ExprId> {
        while let Some((.., comparison)) =
            COMPARISONS.into_iter().find(|(symbol, ..)| self.scanner.eat(symbol))
        {
            let right = self.concatenation()?;
            left = self.compiler.compare(comparison, Style::General1, left, right);
        }
        Ok(left)
    }

    fn eat_operator(&mut self, token: &str) -> bool {
        if token.as_bytes()[0].is_ascii_alphabetic() {
            self.scanner.eat_word(token)
        } else {
            self.scanner.eat(token)
        }
    }

    /// 3.1's `StringConcatExpr`
    fn concatenation(&mut self) -> Result<ExprId> {
        let first = self.range()?;
        if !self.scanner.sees("||") {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.scanner.eat("||") {
            parts.push(self.range()?);
        }
        Ok(self.compiler.internal_call("concat", parts, self.context.is_1_0))
    }

    /// `[11] RangeExpr`
    fn range(&mut self) -> Result<ExprId> {
        let first = self.additive()?;
        if !self.scanner.eat_word("to") {
            return Ok(first);
        }
        let last = self.additive()?;
        Ok(self.compiler.add(Op::Range(first, last)))
    }

    /// `[12] AdditiveExpr`
    fn additive(&mut self) -> Result<ExprId> {
        self.arithmetic(&[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)], Self::multiplicative)
    }

    /// `[13] MultiplicativeExpr`
    fn multiplicative(&mut self) -> Result<ExprId> {
        use Arithmetic::*;
        self.arithmetic(
            &[("*", Multiply), ("div", Divide), ("idiv", IntegerDivide), ("mod", Modulo)],
            Self::union,
        )
    }

    fn arithmetic(
        &mut self,
        operators: &[(&str, Arithmetic)],
        operand: fn(&mut Self) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.eat_operator(token)) {
            let right = operand(self).map(|right| self.compiler.as_operand(right))?;
            left = self.compiler.as_operand(left);
            left = self.compiler.add(Op::Arithmetic { operator, left, right, is_1_0: self.context.is_1_0 });
        }
        Ok(left)
    }

    /// `[14] UnionExpr`
    fn union(&mut self) -> Result<ExprId> {
        let mut left = self.intersection()?;
        while self.scanner.eat_word("union") || (!self.scanner.sees("||") && self.scanner.eat("|")) {
            let right = self.intersection()?;
            left = self.compiler.add(Op::Set(SetOperator::Union, left, right));
        }
        Ok(left)
    }

    /// `[15] IntersectExceptExpr`
    fn intersection(&mut self) -> Result<ExprId> {
        let operators = [("intersect", SetOperator::Intersect), ("except", SetOperator::Except)];
        let mut left = self.typed()?;
        while let Some((_, operator)) = operators.into_iter().find(|(word, _)| self.scanner.eat_word(word)) {
            let right = self.typed()?;
            left = self.compiler.add(Op::Set(operator, left, right));
        }
        Ok(left)
    }

    /// `[16] InstanceofExpr` to `[19] CastExpr`
    fn typed(&mut self) -> Result<ExprId> {
        let mut operand = self.arrow()?;
        if self.scanner.eat_word("cast") {
            let (target, allows_empty) = self.single_type()?;
            operand = self.compiler.cast(operand, target, allows_empty, self.context)?;
        }
        if self.scanner.eat_word("castable") {
            let (target, allows_empty) = self.single_type()?;
            operand = if target == AtomicType::QName && self.compiler.text_of(operand).is_some() {
                let is_name = self.compiler.cast(operand, target, allows_empty, self.context).is_ok();
                self.compiler.literal(is_name)
            } else {
                self.compiler.add(Op::Castable { operand, target, allows_empty })
            };
        }
        if self.scanner.eat_word("treat") {
            self.scanner.expect_word("as")?;
            let ty = Box::new(self.sequence_type()?);
            operand = self.compiler.add(Op::Treat(operand, ty));
        }
        if self.scanner.eat_word("instance") {
            self.scanner.expect_word("of")?;
            let ty = Box::new(self.sequence_type()?);
            operand = self.compiler.add(Op::InstanceOf(operand, ty));
        }
        Ok(operand)
    }

    /// `as` and `[49] SingleType`
    fn single_type(&mut self) -> Result<(AtomicType, bool)> {
        self.scanner.expect_word("as")?;
        match self.atomic_type()? {
            target if target.is_abstract() => fail!("XPST0080", "nothing can be cast to {target}"),
            target => Ok((target, self.scanner.eat("?"))),
        }
    }

    /// 3.1's `ArrowExpr`
    fn arrow(&mut self) -> Result<ExprId> {
        let mut operand = self.unary()?;
        while self.scanner.eat("=>") {
            operand = self.call(vec![operand])?;
        }
        Ok(operand)
    }

    /// `[20] UnaryExpr`
    fn unary(&mut self) -> Result<ExprId> {
        let mut sign = None;
        while let Some(symbol) = ["-", "+"].into_iter().find(|symbol| self.scanner.eat(symbol)) {
            sign = Some(sign.unwrap_or(false) != (symbol == "-"));
        }
        let operand = self.simple_map()?;
        Ok(match sign {
            None => operand,
            Some(is_minus) if self.context.is_1_0 => {
                let right = self.compiler.literal(if is_minus { -1_i64 } else { 1 });
                self.compiler.add(Op::Arithmetic {
                    operator: Arithmetic::Multiply,
                    left: operand,
                    right,
                    is_1_0: true,
                })
            }
            Some(is_minus) => {
                let operand = self.compiler.as_operand(operand);
                self.compiler.add(Op::Sign { operand, is_minus })
            }
        })
    }

    /// 3.1's `SimpleMapExpr`
    fn simple_map(&mut self) -> Result<ExprId> {
        let mut input = self.path()?;
        while !self.scanner.sees("!=") && self.scanner.eat("!") {
            let body = self.path()?;
            input = self.compiler.add(Op::Map { input, body });
        }
        Ok(input)
    }
}
