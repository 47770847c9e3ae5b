export interface Bucket {
  /** The least and the greatest value in it. Absent if it is empty. */
  range?: [least: string, greatest: string];
  rows: number;
}

export interface Profile {
  rows: number;
  nulls: number;
  distinct: number;
  minimum?: string;
  maximum?: string;
  frequent: { value: string; rows: number }[];
  /** Buckets of equal width. Infinities and NaN are in none. */
  histogram: { of: 'values' | 'lengths'; buckets: Bucket[] };
}
