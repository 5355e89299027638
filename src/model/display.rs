//! The `Display` of a model, which writes an `hmm!` literal.

use core::fmt;

use super::{
    Categorical, Chains, Channels, Compact, Emissions, Gaussian, Likelihoods, LogLikelihoods, Model, Tied,
    Weighted,
};

/// Emissions that `hmm!` has a form for. Other crates cannot name this.
pub trait Literal {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result;
}

/// Writes nested lists, with an item to a line.
pub struct Printer<'a, 'f> {
    f: &'a mut fmt::Formatter<'f>,
    depth: usize,
}

impl Printer<'_, '_> {
    /// Indents the lines that `inside` writes, between two brackets.
    fn block(
        &mut self,
        [open, close]: [char; 2],
        inside: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        writeln!(self.f, "{open}")?;
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        write!(self.f, "{:1$}{close}", "", 4 * self.depth)
    }

    fn fields(&mut self, inside: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.block(['{', '}'], inside)
    }

    fn item(&mut self, label: &str, value: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        write!(self.f, "{:1$}{label}", "", 4 * self.depth)?;
        value(self)?;
        writeln!(self.f, ",")
    }

    fn line(&mut self, label: &str, value: impl fmt::Debug) -> fmt::Result {
        self.item(label, |out| write!(out.f, "{value:?}"))
    }

    fn rows(&mut self, rows: impl IntoIterator<Item: fmt::Debug>) -> fmt::Result {
        self.block(['[', ']'], |out| rows.into_iter().try_for_each(|row| out.line("", row)))
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Emissions<N> + Literal> fmt::Display
    for Model<N, Chains<N, WIDTH, K>, E>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chains = &self.transitions;
        f.write_str("hmm! ")?;
        Printer { f, depth: 0 }.fields(|out| {
            out.line("initial: ", self.initial())?;
            if WIDTH > 0 {
                out.line("chains: ", chains.lengths())?;
                out.item("moves: ", |out| out.rows(chains.moves()))?;
            }
            out.item(if WIDTH > 0 { "links: " } else { "transition: " }, |out| out.rows(&chains.table.0.0))?;
            out.item("emission: ", |out| self.emissions.print(out))?;
            self.end().map_or(Ok(()), |end| out.line("end: ", end))
        })
    }
}

impl<const N: usize, const M: usize> Literal for Categorical<N, M> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.rows((0..N).map(|state| Listed(self.row(state))))
    }
}

impl<const N: usize, const D: usize> Literal for Gaussian<N, D> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.fields(|out| {
            out.item("means: ", |out| out.rows(self.means()))?;
            out.item("deviations: ", |out| out.rows(self.deviations()))
        })
    }
}

impl<const N: usize, const M: usize> Literal for Compact<N, M> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.fields(|out| out.item("compact: ", |out| out.rows((0..N).map(|state| Listed(self.row(state))))))
    }
}

impl<A: Literal, B: Literal> Literal for Channels<A, B> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        let both = |out: &mut Printer<'_, '_>| {
            out.item("", |out| self.0.print(out))?;
            out.item("", |out| self.1.print(out))
        };
        out.fields(|out| out.item("channels: ", |out| out.block(['[', ']'], both)))
    }
}

impl<const N: usize, const G: usize, E: Literal> Literal for Tied<N, G, E> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.fields(|out| {
            out.line("ties: ", self.ties)?;
            out.item("emission: ", |out| self.inner.print(out))
        })
    }
}

impl<E: Literal> Literal for Weighted<E> {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.fields(|out| {
            out.line("weight: ", self.weight)?;
            out.item("emission: ", |out| self.inner.print(out))
        })
    }
}

impl Literal for Likelihoods {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.f.write_str("(microhmm::Likelihoods)")
    }
}

impl Literal for LogLikelihoods {
    fn print(&self, out: &mut Printer<'_, '_>) -> fmt::Result {
        out.f.write_str("(microhmm::LogLikelihoods)")
    }
}

/// Prints as an array of these items would, with no such array on the stack.
pub struct Listed<I>(pub I);

impl<I: Iterator<Item: fmt::Debug> + Clone> fmt::Debug for Listed<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.clone()).finish()
    }
}
