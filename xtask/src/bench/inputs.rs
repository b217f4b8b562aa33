//! Made-up files of any size, in each format that mrsim reads.

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

const JOB: &str = "202401010000_0001";

/// A classic history of one job.
pub(super) fn classic(maps: u32) -> String {
    let attempt = |map| {
        let task = format!(
            r#"MapAttempt TASK_TYPE="MAP" TASKID="task_{JOB}_m_{map:06}" TASK_ATTEMPT_ID="attempt_{JOB}_m_{map:06}_0""#
        );
        let (start, host) = (6000 + 10 * map, map % 500);
        format!(
            "{task} START_TIME=\"{start}\" .\n{task} TASK_STATUS=\"SUCCESS\" FINISH_TIME=\"{}\" HOSTNAME=\"/r/h{host}\" \
             COUNTERS=\"{{(g)(G)[(HDFS_BYTES_READ)(read)(64000000)][(MAP_OUTPUT_BYTES)(out)({map})]}}\" .",
            start + 5000 + map % 977
        )
    };
    format!(
        "Meta VERSION=\"1\" .\nJob JOBID=\"job_{JOB}\" JOBNAME=\"made up\" SUBMIT_TIME=\"5000\" .\n{}\
         Job JOBID=\"job_{JOB}\" FINISH_TIME=\"{}\" JOB_STATUS=\"SUCCESS\" .\n",
        lines(maps, attempt),
        13_000 + 10 * maps
    )
}

/// A Rumen trace of jobs with 20 maps each.
pub(super) fn rumen(jobs: u32) -> String {
    lines(jobs, |job| {
        let (id, submit) = (format!("202401010000_{job:04}"), 1000 * (job + 1));
        let task = |map: u32| {
            format!(
                r#"{{"taskID":"task_{id}_m_{map:06}","attempts":[{{"attemptID":"attempt_{id}_m_{map:06}_0","hostName":"/r/h{map}","result":"SUCCESS","startTime":{submit},"finishTime":{},"hdfsBytesRead":64000000}}]}}"#,
                submit + 4000 + 37 * map
            )
        };
        format!(
            r#"{{"jobID":"job_{id}","submitTime":{submit},"totalMaps":20,"mapTasks":[{}],"reduceTasks":[],"finishTime":{},"outcome":"SUCCESS"}}"#,
            (0..20).map(task).collect::<Vec<_>>().join(","),
            submit + 5000
        )
    })
}

pub(super) fn sls(jobs: u32) -> String {
    lines(jobs, |job| {
        format!(
            r#"{{"job.start.ms":{},"job.tasks":[{{"count":20,"container.duration.ms":4000}}]}}"#,
            1000 * job
        )
    })
}

pub(super) fn swim(jobs: u32) -> String {
    lines(jobs, |job| format!("job{job}\t{job}\t1\t{}\t{}\t1000", 1000 * job, 10 * job))
}

pub(super) fn racks(hosts: u32) -> String {
    lines(hosts, |host| format!("host{host} /rack{}", host / 40))
}

/// The Fair scheduler's file, with queues in groups of ten.
pub(super) fn allocations(queues: u32) -> String {
    let leaves = lines(10, |leaf| format!("<queue name=\"q{leaf}\"><weight>2</weight></queue>"));
    let groups = lines(queues / 10, |group| format!("<queue name=\"g{group}\">{leaves}</queue>"));
    format!("<allocations>{groups}<queue name=\"default\"/></allocations>")
}

/// A site file in which each property refers to the first.
pub(super) fn site(properties: u32) -> String {
    let property = |number| {
        let value = if number == 0 { "1" } else { "${made.up.0}" };
        format!("<property><name>made.up.{number}</name><value>{value}</value></property>")
    };
    format!("<configuration>{}</configuration>", lines(properties, property))
}
