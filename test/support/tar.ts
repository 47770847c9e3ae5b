function member(name, bytes, type) {
  const header = Buffer.alloc(512);
  header.write(name, 0, 100);
  header.write(
    ['0000644', '0000000', '0000000', bytes.length.toString(8).padStart(11, '0'), '00000000000', ''].join(
      '\0',
    ),
    100,
  );
  header.write(`        ${type}`, 148);
  header.write('ustar  \0', 257);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, '0')}\0`,
    148,
  );
  return Buffer.concat([header, bytes, Buffer.alloc(-bytes.length & 511)]);
}

/** A tar as GNU tar writes it, of `{ name: bytes }`. */
export function tarOf(files) {
  const members = Object.entries(files).flatMap(([name, bytes]) => [
    ...(name.length > 100 ? [member('././@LongLink', Buffer.from(`${name}\0`), 'L')] : []),
    member(name, bytes, '0'),
  ]);
  return Buffer.concat([...members, Buffer.alloc(1024)]);
}
