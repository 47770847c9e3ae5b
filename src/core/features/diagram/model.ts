export interface DiagramColumn {
  name: string;
  type: string;
  primary: boolean;
  foreign: boolean;
}

/** A line of text in a box, cut to fit, and the height of its middle within the box. */
export interface DiagramLine {
  label: string;
  detail: string;
  y: number;
  /** Absent on the line that counts the columns not shown. */
  column?: DiagramColumn;
}

export interface DiagramBox {
  /** The table's id. */
  id: number;
  /** With its schema. */
  name: string;
  title: string;
  lines: DiagramLine[];
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A foreign key, from the box that holds it to the box that it refers to. */
export interface DiagramLink {
  from: number;
  to: number;
  columns: string[];
  /** The key in words. */
  description: string;
  /** Whether a row may refer to nothing. */
  optional: boolean;
  /** Whether at most one row refers to each target. */
  unique: boolean;
  /** SVG path data. */
  path: string;
}

export interface Diagram {
  boxes: DiagramBox[];
  links: DiagramLink[];
  width: number;
  height: number;
  leftOut: number;
  metrics: typeof METRICS;
}

/** Text is monospaced, so that it can be measured without a browser. */
export const METRICS = {
  fontSize: 12,
  characterWidth: 7.3,
  headerHeight: 28,
  lineHeight: 20,
  padding: 10,
  /** Room for the key mark before a column's name. */
  indent: 30,
};
