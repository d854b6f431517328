// Synthetic tables, the same on every run.

export function csv(names, rows) {
  const line = (cells) =>
    cells.map((cell) => (typeof cell === 'string' ? `"${cell.replaceAll('"', '""')}"` : cell)).join(',');
  return `${[names, ...rows].map(line).join('\n')}\n`;
}

/** `makeRow` gets the row's index and a source of noise from -1 to 1. */
export function rowsOf(count, makeRow) {
  let state = 1;
  const noise = () => (state = (state * 48271) % 2147483647) / 2 ** 30 - 1;
  const tidy = (cell) => (typeof cell === 'number' ? Number(cell.toFixed(3)) : cell);
  return Array.from({ length: count }, (_, index) => makeRow(index, noise).map(tidy));
}

/** Every type of column, with gaps, under a title that the reader warns of. */
export function shops() {
  const rows = rowsOf(300, (index, noise) => {
    const adverts = 5 + 2 * (noise() + noise());
    const visits = 40 + 6 * adverts + 15 * noise();
    const opened = new Date(Date.UTC(2020, 0, 1 + 3 * index)).toISOString().slice(0, 10);
    const staff = index % 17 ? Math.round(6 + 4 * noise()) : null;
    return [
      adverts,
      visits,
      ['north', 'south', 'east', 'west', 'centre'][((index * index) % 7) % 5],
      opened,
      staff,
      3 * visits + 9 * (index % 5) + 25 * noise(),
    ];
  });
  return `Quarterly export\n${csv(['adverts', 'visits', 'region', 'opened', 'staff', 'sales'], rows)}`;
}

/** Two features with six combinations in all, so that rows lie on one another. */
export function passengers() {
  const rows = rowsOf(400, (index, noise) => {
    const [deck, sex] = [1 + (index % 3), index % 5 < 2 ? 'female' : 'male'];
    return [
      deck,
      sex,
      Number(noise() + (sex === 'female') - deck / 3 > 0),
      `ticket ${index}`,
      30 + 20 * noise(),
    ];
  });
  return csv(['deck', 'sex', 'survived', 'ticket', 'fare'], rows);
}
