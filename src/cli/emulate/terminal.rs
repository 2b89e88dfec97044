//! Plays a board's display and keyboard in the terminal, at the speed of the board's clock.
//!
//! The terminal is left alone until the program uses one of them, so a program that only prints
//! runs as it does anywhere else, at full speed.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::style::{Color, Colors, Print, ResetColor, SetColors};
use crossterm::{cursor, execute, queue, terminal};
use isacc_emu::{Cell, Colour, Counts, Host, Key, Machine, Picture, Screen, Stop, Stream, Typing};

use super::streams::Streams;

const FRAMES_PER_SECOND: u32 = 50;

/// `None` if the user pressed Ctrl-C.
pub fn play(machine: &mut Machine, streams: &mut Streams, limit: Counts) -> io::Result<Option<Stop>> {
    let mut player = Player { streams, is_raw: false, shown: None, held: Vec::new() };
    let stop = player.run(machine, limit);
    player.finish(machine)?;
    stop
}

struct Player<'a> {
    streams: &'a mut Streams,
    /// Keys go to the board.
    is_raw: bool,
    /// The rows in the terminal, once the display has taken it over.
    shown: Option<Vec<Vec<Cell>>>,
    /// Output that waits until the display gives the terminal back.
    held: Vec<(Stream, u8)>,
}

impl Player<'_> {
    fn run(&mut self, machine: &mut Machine, limit: Counts) -> io::Result<Option<Stop>> {
        let frame_cycles = (machine.board().clock / u64::from(FRAMES_PER_SECOND)).max(1);
        let frame_time = Duration::from_secs_f64(frame_cycles as f64 / machine.board().clock.max(1) as f64);
        let mut frame_end = Instant::now();
        loop {
            let cycles = machine.counts().cycles.saturating_add(frame_cycles);
            let stop = machine.run(self, Counts { cycles, ..limit });
            if stop != Stop::Limit || machine.counts().instructions >= limit.instructions {
                return Ok(Some(stop));
            }
            self.streams.flush()?;
            if let Some(screen) = (self.shown.is_some() || machine.uses_screen()).then(|| machine.screen()).flatten() {
                self.draw(&screen)?;
            }
            // Time that was lost is not made up, which would make a game lurch.
            frame_end = (frame_end + frame_time).max(Instant::now());
            if self.is_raw && !self.listen(frame_end)? {
                return Ok(None);
            }
        }
    }

    fn take_keys(&mut self) -> io::Result<()> {
        if !self.is_raw {
            self.streams.flush()?;
            terminal::enable_raw_mode()?;
            self.is_raw = true;
        }
        Ok(())
    }

    /// Collects keys until a given time, and says whether to go on.
    fn listen(&mut self, until: Instant) -> io::Result<bool> {
        while event::poll(until.saturating_duration_since(Instant::now()))? {
            match event::read()? {
                Event::Key(key) if key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL) => {
                    return Ok(false);
                }
                Event::Key(key) if key.kind != KeyEventKind::Release => {
                    board_key(key.code).into_iter().for_each(|key| self.streams.keys.strike(key));
                }
                Event::Resize(..) => self.shown.iter_mut().for_each(Vec::clear),
                _ => {}
            }
        }
        Ok(true)
    }

    fn draw(&mut self, screen: &Screen) -> io::Result<()> {
        self.take_keys()?;
        let mut output = Vec::new();
        if self.shown.is_none() {
            queue!(output, terminal::EnterAlternateScreen, cursor::Hide)?;
        }
        let (rows, shown) = (rows_of(screen)?, self.shown.get_or_insert_default());
        if shown.len() != rows.len() || shown.first().map(Vec::len) != rows.first().map(Vec::len) {
            shown.clear();
            queue!(output, terminal::Clear(terminal::ClearType::All))?;
        }
        for (index, row) in rows.iter().enumerate().filter(|&(index, row)| shown.get(index) != Some(row)) {
            queue!(output, cursor::MoveTo(0, index as u16))?;
            paint(&mut output, row)?;
        }
        *shown = rows;
        io::stdout().write_all(&output)?;
        io::stdout().flush()
    }

    /// Gives the terminal back, and leaves the last picture in it.
    fn finish(mut self, machine: &Machine) -> io::Result<()> {
        if self.is_raw {
            self.streams.flush()?;
            terminal::disable_raw_mode()?;
        }
        if self.shown.is_some() {
            execute!(io::stdout(), cursor::Show, terminal::LeaveAlternateScreen)?;
        }
        if let Some(screen) = machine.screen().filter(|_| machine.uses_screen()) {
            for row in rows_of(&screen)? {
                let mut line = Vec::new();
                paint(&mut line, &row)?;
                line.push(b'\n');
                self.streams.write(Stream::Output, &line)?;
            }
        }
        self.held.drain(..).try_for_each(|(stream, byte)| self.streams.write(stream, &[byte]))
    }
}

impl Host for Player<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        for &byte in bytes {
            match byte {
                _ if self.shown.is_some() => self.held.push((stream, byte)),
                b'\n' if self.is_raw => self.streams.write(stream, b"\r\n")?,
                _ => self.streams.write(stream, &[byte])?,
            }
        }
        Ok(())
    }

    fn read(&mut self) -> Option<u8> {
        self.streams.read()
    }

    fn arguments(&self) -> &[String] {
        self.streams.arguments()
    }

    fn key(&mut self, elapsed: Duration) -> Typing {
        match self.take_keys().map(|()| self.streams.key(elapsed)) {
            Ok(Typing::Finished) => Typing::Waiting,
            typing => typing.unwrap_or(Typing::Finished),
        }
    }

    fn epoch(&self) -> Duration {
        self.streams.epoch()
    }
}

fn board_key(code: KeyCode) -> Option<Key> {
    Some(match code {
        KeyCode::Char(character) => Key::typing(character)?,
        KeyCode::Enter => Key::Enter,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Tab => Key::Tab,
        KeyCode::Esc => Key::Escape,
        KeyCode::Delete => Key::Delete,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        _ => return None,
    })
}

/// The screen as rows that fit the terminal. Text is cut, and pixels are scaled.
fn rows_of(screen: &Screen) -> io::Result<Vec<Vec<Cell>>> {
    let (width, height) = match terminal::size()? {
        (0, _) | (_, 0) => (80, 24),
        (width, height) => (usize::from(width), usize::from(height)),
    };
    Ok(match screen {
        Screen::Text { columns, cells } => {
            cells.chunks(*columns).take(height).map(|row| row[..width.min(*columns)].to_vec()).collect()
        }
        Screen::Pixels(picture) => half_blocks(&fitted(picture, width, 2 * height)),
    })
}

/// Enlarges only by whole numbers, so that all pixels stay one size.
fn fitted(picture: &Picture, width: usize, height: usize) -> Picture {
    let widest = width.min(height * picture.width / picture.height()).max(1);
    let width = if widest < picture.width { widest } else { widest - widest % picture.width };
    picture.resized(width, (width * picture.height()).div_ceil(picture.width))
}

/// Each cell shows two pixels, one above the other, which makes them about square.
fn half_blocks(picture: &Picture) -> Vec<Vec<Cell>> {
    let row = |pair: &[Colour]| {
        let (upper, lower) = pair.split_at(picture.width);
        let lower = lower.iter().copied().chain(std::iter::repeat(Colour::default()));
        upper
            .iter()
            .zip(lower)
            .map(|(&foreground, background)| Cell { character: '▀', foreground, background })
            .collect()
    };
    picture.pixels.chunks(2 * picture.width).map(row).collect()
}

fn paint(output: &mut Vec<u8>, row: &[Cell]) -> io::Result<()> {
    let colour = |[r, g, b]: Colour| Color::Rgb { r, g, b };
    for run in row.chunk_by(|one, next| (one.foreground, one.background) == (next.foreground, next.background)) {
        let text: String = run.iter().map(|cell| cell.character).collect();
        queue!(output, SetColors(Colors::new(colour(run[0].foreground), colour(run[0].background))), Print(text))?;
    }
    queue!(output, ResetColor)
}
