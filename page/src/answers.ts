/** What the server answers; `/api/openapi.json` describes each field. */

export type Part = "whole" | "upper" | "lower";

/** x, y, width and height, in pixels of the full-size image. */
export type Box = [number, number, number, number];
export type Point = [number, number];

export interface Artwork {
  title: string | null;
  artist: string | null;
  date: string | null;
  credit: string | null;
  rights: string | null;
  link: string | null;
}

export interface Found {
  bbox: Box;
  score: number;
  keypoints: number[];
}

export interface Label {
  part: Part;
  posture: string;
  name: string | null;
}

export interface Figure extends Found {
  figure: number;
  image: number;
  source: string;
  size: Point;
  crop: Box;
  postures: (Label & { confidence: number })[];
  origin: "estimated" | "corrected" | "imported" | "rejected";
  artwork: Artwork;
  distance?: number;
  mirrored?: boolean;
  adapted?: boolean;
}

export interface Image {
  image: number;
  source: string;
  size: Point;
  artwork: Artwork;
  fields: [string, string][];
  views: number[];
  figures: Figure[];
  undoable: number;
}

export interface Status {
  images: number;
  figures: number;
  failed: { source: string; reason: string }[];
  indexing: { state: "idle" | "starting" } | { state: "running"; done: number; total: number };
  mapping:
    { state: "idle" } | { state: "running"; share: number } | { state: "failed"; reason: string };
  changes: number;
  corrected: number;
  can_edit: boolean;
}

export interface Posture extends Label {
  own: boolean;
  figures: number;
  keypoints: number[];
}

export interface Value {
  name: string;
  figures: number;
}

export interface Period {
  from: number;
  figures: number;
  images: number;
  matching: number;
}

export interface Timeline {
  length: number;
  periods: Period[];
  undated: Period;
}

export interface SavedSet {
  name: string;
  note: string;
  figures: number[];
  notes: Record<string, string>;
}

export interface Upload {
  size: Point;
  preview: string;
  figures: Found[];
}

export interface PoseMap {
  total: number;
  later: number;
  bounds: Box;
  figures: number[];
  places: Point[];
  notations: (string | null)[];
  years: (number | null)[];
}

export interface Placed {
  figure: number;
  place: Point;
}
