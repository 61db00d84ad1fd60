# Data sets that are fetched into downloads/<name>/ when a study names one and gives no folder.
# Sizes and checksums are as others have published them. To use a mirror, change the addresses.

flickr8k:
  terms: Hodosh, Young and Hockenmaier 2013, from an unofficial mirror. The photographs belong to their Flickr owners.
  archives:
    - url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_Dataset.zip
      size: 1115419746
      checksum: md5:f18a1e2920de5bd84dae7cf08ec78978
    - url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
      size: 2340801
      checksum: md5:bf6c1abcb8e4a833b7f922104de18627

coco2014:
  terms: &coco The COCO Consortium. The captions are CC BY 4.0; the photographs are under Flickr's terms.
  archives:
    - url: http://images.cocodataset.org/zips/train2014.zip
      size: 13510573713
      checksum: sha256:ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775
    - url: http://images.cocodataset.org/zips/val2014.zip
      size: 6645013297
      checksum: sha256:fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0
    - &annotations
      url: http://images.cocodataset.org/annotations/annotations_trainval2014.zip
      size: 252872794
      checksum: sha256:031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009
      only: annotations/[ci]*  # captions_* and instances_*, without person_keypoints_*

# Fetched in place of coco2014 for a study that looks at no photograph.
coco2014-annotations:
  terms: *coco
  archives: [*annotations]

# For `split: {method: karpathy}` on coco2014, where the data's folder lacks the file.
karpathy:
  terms: The split of Karpathy and Fei-Fei 2015.
  archives:
    - url: https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip
      size: 36745453
      checksum: sha256:4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817
      only: dataset_coco.json

# For a study with a `submission` block, where the data's folder lacks test2014/.
coco2014-test:
  terms: *coco
  archives:
    - url: http://images.cocodataset.org/zips/test2014.zip
      size: 6660437059
      checksum: sha256:ead40c62230cb2cf70ff4c8b4c70abdc260a7556e77b3282621d06d8e2e35bdf
