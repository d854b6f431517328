// Files that the user has chosen.

const LONGEST_NAME = 63;
/** Read from each end of a file to notice an edit, without reading it all. */
const SAMPLED_BYTES = 4096;

/** @type {WeakMap<File, string>} */
const firstSeen = new WeakMap();

/** @param {string} text */
function shortHash(text) {
  return [...text]
    .reduce((hash, letter) => (Math.imul(hash, 31) + Number(letter.codePointAt(0))) >>> 0, 0)
    .toString(36);
}

/** A name that the API accepts, made from a file's. Where letters are lost, a hash of them keeps two files apart.
 * @param {File} file */
export function nameFor(file) {
  const stem = file.name.replace(/(@\d+)?(\.\w+)?(\.gz)?$/, '').normalize('NFD');
  const unaccented = stem.replace(/\p{M}/gu, '');
  const name = unaccented.replace(/[^\w.-]+/g, '-').replace(/^[._-]+|-+$/g, '');
  if (name && name.length <= LONGEST_NAME && /^[ -~]*$/.test(unaccented)) return name;
  const hash = shortHash(stem);
  return `${name.slice(0, LONGEST_NAME - 1 - hash.length) || 'table'}-${hash}`;
}

/** Why a file cannot be sent as it was chosen, or null. After an edit on disk, Chromium refuses to read it, and Firefox
 * cuts it to its old size. @param {File} file */
export async function faultOf(file) {
  if (!file.size) return `${file.name} is empty.`;
  const ends = await new Blob([file.slice(0, SAMPLED_BYTES), file.slice(-SAMPLED_BYTES)])
    .text()
    .catch(() => null);
  if (ends === null || ends !== (firstSeen.get(file) ?? ends))
    return `${file.name} has changed or moved since it was chosen. Choose it again.`;
  firstSeen.set(file, ends);
  return null;
}
