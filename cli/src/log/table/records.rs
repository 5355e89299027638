//! Splits text into records, and keeps count of lines.

use std::io::{self, Chain, Read};

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::log::Fault;

/// The records of CSV text, one at a time.
pub struct Records<R> {
    reader: Reader<LineFeeds<Chain<R, &'static [u8]>>>,
    /// The line on which the last record began, from 1.
    pub line: u64,
    /// The empty lines just above it, which the CSV reader passes over.
    pub empty_lines: u64,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, separator: u8) -> Self {
        // With a line end after the last record, only an open quotation reads on to the end of the text.
        let text = LineFeeds { text: text.chain(&b"\n"[..]), after_return: false, has_ended: false };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text), line: 0, empty_lines: 0 }
    }

    /// Reads the next record, if there is one.
    pub fn read(&mut self, record: &mut StringRecord) -> Result<bool, Fault> {
        let start = self.reader.position().line();
        if !self.reader.read_record(record).map_err(io::Error::from)? {
            return Ok(false);
        }
        let (end, is_open) = (self.reader.position().line(), self.reader.get_ref().has_ended);
        let breaks = if end == start + 1 && !is_open { 0 } else { record.as_slice().matches('\n').count() };
        self.line = end - breaks as u64 - u64::from(!is_open);
        self.empty_lines = self.line - start;
        if is_open { Err(Fault::OpenQuote) } else { Ok(true) }
    }
}

/// Ends every line with a line feed alone, which is what the CSV reader counts.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
    has_ended: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !self.has_ended {
            let length = self.text.read(buffer)?;
            self.has_ended = length == 0;
            for index in 0..length {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
        }
        Ok(kept)
    }
}
