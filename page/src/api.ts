/** The server's routes and what they answer. */

export type Part = "whole" | "upper" | "lower";

/** x, y, width and height, in pixels of the full-size image. */
export type Box = [number, number, number, number];

export interface Figure {
  figure: number;
  image: number;
  source: string;
  size: [number, number];
  bbox: Box;
  crop: Box;
  /** x, y and visibility per joint: 0 is absent, 1 is hidden, 2 is visible. */
  keypoints: number[];
  distance?: number;
  mirrored?: boolean;
}

export interface Status {
  images: number;
  figures: number;
  failed: { source: string; reason: string }[];
  indexing: { state: "idle" | "starting" } | { state: "running"; done: number; total: number };
}

async function get<T>(route: string): Promise<T> {
  const response = await fetch(`/api/${route}`).catch(() => {
    throw new Error("Gestus does not answer; start it again with “gestus serve”");
  });
  if (!response.ok) {
    const refusal = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Error(refusal.error ?? response.statusText);
  }
  return (await response.json()) as T;
}

export const api = {
  status: (): Promise<Status> => get("status"),
  figures: (after: number, limit: number): Promise<Figure[]> =>
    get(`figures?after=${after}&limit=${limit}`),
  figure: (id: number): Promise<Figure> => get(`figures/${id}`),
  figuresOfImage: (id: number): Promise<Figure[]> => get(`images/${id}/figures`),
  similar: (id: number, part: Part, limit: number): Promise<Figure[]> =>
    get(`figures/${id}/similar?part=${part}&limit=${limit}`),
  cropAddress: (figure: Figure): string => `/api/figures/${figure.figure}/crop`,
  previewAddress: (figure: Figure): string => `/api/images/${figure.image}/preview`,
};
