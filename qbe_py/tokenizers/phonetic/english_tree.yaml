# A coding tree for English: 36 classes, told apart by 35 classifiers.
#
# A reconstruction of Figure 1 of Saxena and Yegnanarayana (Interspeech 2015) from the paper's
# text, with features after Stevens. Of the paper's own features, vnv is voicing, art1 the lips
# and art2 the tongue body (neither: the blade), and syllcons marks a syllabic consonant.
+silence:
  +vnv: vcl
  -vnv: sil
-silence:
  +vocalic -consonantal:
    +syllcons:
      +nasal: en
      -nasal:
        +lateral: el
        -lateral: er
    -syllcons:
      +round:
        +high:
          +tense: uw
          -tense: uh
        -high: ao
      -round:
        +high -low:
          +tense: iy
          -tense: ih
        -high +low:
          +back: aa
          -back: ae
        -high -low:
          +back: ah
          -back: eh
  -vocalic +consonantal:
    +sonorant:
      +nasal:
        +art1 -art2: m
        -art1 +art2: ng
        -art1 -art2: n
      -nasal:
        +lateral: l
        -lateral: r
    -sonorant:
      +continuant:
        +strident:
          +anterior:
            +vnv: z
            -vnv: s
          -anterior:
            +vnv: zh
            -vnv: sh
        -strident:
          +art1:
            +vnv: v
            -vnv: f
          -art1:
            +vnv: dh
            -vnv: th
      -continuant:
        +art1 -art2:
          +vnv: b
          -vnv: p
        -art1 +art2:
          +vnv: g
          -vnv: k
        -art1 -art2:
          +vnv: d
          -vnv: t
  -vocalic -consonantal:
    +h-sound: hh
    -h-sound:
      +back: w
      -back: y
