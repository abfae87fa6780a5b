groups:
  - name: pecia
    rules:
      - alert: PeciaLaneHasNoReplica
        expr: sum by (lane) (ray_pecia_backlog_pages{lane!="text"}) > 0 unless sum by (lane) (ray_pecia_lane_slots)
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: Pages wait for the {{ $labels.lane }} lane, and no replica has started.
          description: The Serve page of the Ray dashboard says whether it lacks a node or fails to start.
      - alert: PeciaJobStalled
        expr: sum by (corpus) (ray_pecia_backlog_pages) > 0 and sum by (corpus) (changes(ray_pecia_done_pages[20m])) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No page of {{ $labels.corpus }} has been finished for half an hour.
      - alert: PeciaReplicasStarved
        expr: >-
          sum by (lane) (ray_pecia_lane_busy_slots) / sum by (lane) (ray_pecia_lane_slots) < 0.5
          and sum by (lane) (ray_pecia_backlog_pages) > 2 * sum by (lane) (ray_pecia_lane_slots)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.lane }} lane is half empty despite its backlog.
          description: Rendering may lack cores, or the sources may lie on slow storage.
      - alert: PeciaPagesFailing
        expr: >-
          sum by (corpus) (ray_pecia_pages{state="failed"})
          > 20 + 0.02 * sum by (corpus) (ray_pecia_pages{state="searched"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 2% of the pages of {{ $labels.corpus }} have failed. `pecia status` lists the causes.
      - alert: PeciaLowConfidence
        expr: >-
          sum by (corpus) (ray_pecia_pages{state="low_confidence"})
          > 100 + 0.25 * sum by (corpus) (ray_pecia_pages{state="searched"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A quarter of the pages of {{ $labels.corpus }} are low in confidence. A language or a model may be wrong.
