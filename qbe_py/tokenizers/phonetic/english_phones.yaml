# The labels of each class of english_tree.yaml. TIMIT's 61 labels and ARPAbet never disagree, so
# one map serves both, along with the silence and noise labels of common aligners.
classes:
  sil: [sil, sp, "<sil>", "<s>", "</s>", "<eps>", "!sil", "h#", pau, epi, pcl, tcl, kcl]
  vcl: [bcl, dcl, gcl]
  en: [en, em, eng]
  el: el
  er: [er, axr]
  uw: [uw, ux]
  uh: uh
  ao: ao
  iy: iy
  ih: [ih, ix]
  aa: aa
  ae: ae
  ah: [ah, ax, ax-h]
  eh: eh
  m: m
  ng: ng
  n: [n, nx]
  l: l
  r: r
  z: z
  s: s
  zh: zh
  sh: sh
  v: v
  f: f
  dh: dh
  th: th
  b: b
  p: p
  g: g
  k: k
  d: [d, dx]
  t: t
  hh: [hh, hv, h]
  w: [w, wh]
  y: y
ignore: [
  aw, ay, ey, ow, oy,  # diphthongs
  ch, jh,  # affricates
  q,  # the glottal stop
  spn, nsn, "+spn+", "+nsn+", "<unk>", oov,  # noise and unknown words
]
