import { ESCAPES, escapeSql, unescapeSql } from './escapes.ts';

/** Digits after the point when text is cast to `numeric` with no scale. */
export const TEXT_NUMERIC = 'DECIMAL(38,10)';

/** The functions that our own SQL calls. */
export const MACROS = String.raw`
CREATE MACRO dumpscope_cell(field) AS CASE WHEN contains(field, '\') THEN ${unescapeSql('field', ESCAPES)} ELSE field END;
CREATE MACRO dumpscope_field(cell) AS CASE WHEN regexp_matches(cell, '[\\\x08-\x0d]') THEN ${escapeSql('cell', ESCAPES)} ELSE cell END;

CREATE MACRO dumpscope_elements(literal) AS list_transform(
  regexp_extract_all(literal, '(?s)"(?:[^"\\]|\\.)*"|[^,{}]+'),
  lambda item: CASE WHEN item = 'NULL' THEN NULL
    WHEN prefix(item, '"') THEN regexp_replace(item[2:-2], '(?s)\\(.)', '\1', 'g') ELSE item END);
CREATE MACRO dumpscope_element(cell) AS CASE WHEN cell IS NULL THEN 'NULL'
  WHEN regexp_matches(cell, '(?i)^(null)?$|[{},"\\ \x09-\x0d]')
  THEN '"' || regexp_replace(cell, '["\\]', '\\\0', 'g') || '"' ELSE cell END;
CREATE MACRO dumpscope_member(cell) AS CASE WHEN cell IS NULL THEN ''
  WHEN regexp_matches(cell, '^$|[(),"\\ \x09-\x0d]')
  THEN '"' || regexp_replace(cell, '["\\]', '\0\0', 'g') || '"' ELSE cell END;

-- Both write the shortest digits that read back the same, but PostgreSQL turns to an exponent sooner.
CREATE MACRO dumpscope_float(x, exponent_from) AS CASE
  WHEN isnan(x) THEN 'NaN'
  WHEN isinf(x) THEN if(x > 0, 'Infinity', '-Infinity')
  WHEN abs(x) >= exponent_from AND NOT contains(x::VARCHAR, 'e') THEN
    rtrim(rtrim(regexp_replace(x::VARCHAR, '(\d)(\d*)\.', '\1.\2'), '0'), '.')
    || printf('e+%02d', strpos(abs(x)::VARCHAR, '.') - 2)
  ELSE regexp_replace(x::VARCHAR, '\.0$', '') END;
CREATE MACRO dumpscope_moment(x) AS regexp_replace(x::VARCHAR, ' \(BC\)(.*)', '\1 BC');
CREATE MACRO dumpscope_interval(x) AS regexp_replace(
  regexp_replace(replace(x::VARCHAR, 'month', 'mon'), '-1 (year|mon|day)\b', '\0s', 'g'),
  '(-\d+ [a-z]+ )(\d)', '\1+\2', 'g');

-- DuckDB spells objects, arrays, fractions and very large numbers in its own way. The list names the value once.
CREATE MACRO dumpscope_exact_json_text(document, path) AS list_transform([document ->> path], lambda found: CASE
  WHEN regexp_matches(found, '^([\[{]|-?\d+[.eE]|-?\d{19})') AND json_type(document, path) <> 'VARCHAR'
  THEN error('not exact') ELSE found END)[1];
CREATE MACRO dumpscope_exact_sort_text(x) AS CASE WHEN regexp_matches(x, '[^a-z0-9]') THEN error('not exact') ELSE x END;

-- DuckDB's own cast to a bare numeric rounds to three places.
CREATE MACRO dumpscope_text_numeric(x) AS CASE
  WHEN regexp_matches(x, '\.\d{10}0*[1-9]|[eE]-')
  THEN error('Give this cast a precision and a scale, or it would round ' || x || '.')
  ELSE x::${TEXT_NUMERIC} END;
CREATE MACRO dumpscope_numeric(x) AS x + 0::DECIMAL(19,0);
CREATE MACRO dumpscope_any_numeric
  (x VARCHAR) AS dumpscope_text_numeric(x),
  (x) AS dumpscope_numeric(x);
CREATE MACRO dumpscope_like_column
  (x VARCHAR, as_text, as_number) AS as_text,
  (x, as_text, as_number) AS as_number;
`;
