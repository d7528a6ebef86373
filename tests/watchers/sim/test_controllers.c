#include "core/base/text.h"
#include "tests/watchers/sim/fixture.h"

#define DEPLOYMENT OBJECT("apps/v1", "Deployment")
#define BATCH_JOB OBJECT("batch/v1", "Job")
#define TEMPLATE \
    "template: {spec: {schedulerName: volcano, terminationGracePeriodSeconds: 5, " ONE_CPU "}}"

static const struct doc *first_group(void)
{
    return object_of(KIND_POD_GROUP, name_at(KIND_POD_GROUP, 0));
}

static void when_admitted(void)
{
    when_written(WRITE_STATUS, KIND_POD_GROUP, name_at(KIND_POD_GROUP, 0),
                 "{\"status\":{\"phase\":\"Inqueue\"}}");
}

TEST(a_bare_pod_of_ours_gets_a_group_that_goes_with_it)
{
    given_scenario(POD "p, uid: u, annotations: {scheduling.volcano.sh/queue-name: q, "
                       "volcano.sh/preemptable: 'false', tephra.sim/delete-at: 2s}}\n"
                       "spec: {schedulerName: volcano, initContainers: [{name: i, resources: "
                       "{limits: {cpu: 3}}}], " ONE_CPU "}" POD "foreign}\nspec: {" ONE_CPU "}");

    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 1);
    ck_assert_str_eq(annotation_get(object_of(KIND_POD, "p"), GROUP_NAME_ANNOTATION), "podgroup-u");
    ck_assert_str_eq(json_at(first_group(), "spec"),
                     "{'minMember':1,'minResources':{'pods':'1','count/pods':'1','cpu':'3',"
                     "'requests.cpu':'3','limits.cpu':'3'},'queue':'q'}");
    ck_assert_str_eq(annotation_get(first_group(), "volcano.sh/preemptable"), "false");
    when_clock_reaches(2);
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 0);
}

TEST(a_volcano_job_has_pods_only_once_it_is_admitted)
{
    given_scenario(VOLCANO_JOB "j, uid: u}\nspec: {tasks: [{replicas: 4, partitionPolicy: "
                               "{partitionSize: 2, minPartitions: 1}, " TEMPLATE "}]}");
    when_clock_reaches(1);
    ck_assert_str_eq(name_at(KIND_POD_GROUP, 0), "j-u");
    ck_assert_str_eq(json_at(first_group(), "spec.minTaskMember"), "{'default0':2}");
    ck_assert_ptr_nonnull(strstr(json_at(first_group(), "spec.subGroupPolicy"),
                                 "'name':'default0','subGroupSize':2,'minSubGroups':1"));
    ck_assert_uint_eq(count_of(KIND_POD), 0);

    when_admitted();
    when_clock_reaches(2);
    ck_assert_uint_eq(count_of(KIND_POD), 4);
    ck_assert_str_eq(label_get(object_of(KIND_POD, "j-default0-3"), "volcano.sh/partition-id"),
                     "1");
    ck_assert_str_eq(annotation_get(object_of(KIND_POD, "j-default0-3"), GROUP_NAME_ANNOTATION),
                     "j-u");
}

#define TWO_TASKS(minimum)                                                                   \
    PRIORITY_CLASS "high}\nvalue: 5" VOLCANO_JOB "j}\nspec: {minAvailable: " minimum         \
                   ", tasks: [{name: a, replicas: 3, minAvailable: 2, " TEMPLATE "}, "       \
                   "{name: b, replicas: 2, minAvailable: 1, template: {spec: "               \
                   "{priorityClassName: high, containers: [{name: c, resources: {requests: " \
                   "{cpu: 10}, limits: {a.b/gpu: 1}}}]}}}]}"

TEST_EACH(a_volcano_job_reserves_for_its_most_important_pods, 3)
{
    static const char *const scenarios[] = {TWO_TASKS("2"), TWO_TASKS("3"), TWO_TASKS("4")};
    static const char *const cpus[] = {"20", "12", "22"};

    given_scenario(scenarios[_i]);
    ck_assert_str_eq(field_text(first_group(), "spec.minResources.cpu"), cpus[_i]);
    ck_assert_ptr_null(doc_get(doc_path(first_group(), "spec.minResources"), "a.b/gpu"));
}

TEST(a_volcano_job_waits_for_its_queue)
{
    given_scenario(VOLCANO_JOB "j}\nspec: {queue: q, tasks: [{replicas: 1, " TEMPLATE "}]}" /**/
                   QUEUE "q, annotations: {tephra.sim/at: 3s}}");
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 0);
    when_clock_reaches(3);
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 1);
}

TEST(an_evicted_pod_of_a_volcano_job_returns_under_its_name_once_it_is_gone)
{
    given_scenario(VOLCANO_JOB "j}\nspec: {tasks: [{name: w, replicas: 1, " TEMPLATE "}]}");
    when_admitted();
    when_clock_reaches(1);
    when_bound("j-w-0");
    when_evicted("j-w-0");

    const char *uid = field_text(object_of(KIND_POD, "j-w-0"), "metadata.uid");
    when_clock_reaches(5);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "j-w-0"), "metadata.uid"), uid);
    when_clock_reaches(6);
    ck_assert_str_ne(field_text(object_of(KIND_POD, "j-w-0"), "metadata.uid"), uid);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "j-w-0"), "status.phase"), "Pending");
}

TEST(a_policy_restarts_the_whole_job_until_its_retries_are_spent)
{
    given_scenario(VOLCANO_JOB "j}\nspec: {maxRetry: 2, policies: [{event: PodEvicted, action: "
                               "RestartJob}], tasks: [{name: w, replicas: 2, " TEMPLATE "}]}");
    for (int64_t round = 0; round < 2; round++) {
        ck_assert_str_eq(field_text(first_group(), "status.phase"), "");
        when_admitted();
        when_clock_reaches(20 * round + 1);
        when_bound("j-w-0");
        when_bound("j-w-1");
        when_evicted("j-w-0");
        when_clock_reaches(20 * round + 20);
        ck_assert_uint_eq(count_of(KIND_POD), 0);
    }
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 0);
}

TEST(a_task_waits_for_those_it_depends_on_and_the_job_ends_with_enough_successes)
{
    given_scenario(VOLCANO_JOB "j, annotations: {tephra.sim/run-for: 5s}}\nspec: {minSuccess: 1, "
                               "tasks: [{name: a, replicas: 1, " TEMPLATE "}, {name: b, replicas: "
                               "1, dependsOn: {name: [a]}, " TEMPLATE "}]}");
    when_admitted();
    when_clock_reaches(1);
    ck_assert_ptr_null(object_of(KIND_POD, "j-b-0"));
    when_bound("j-a-0");
    when_clock_reaches(2);
    ck_assert_ptr_nonnull(object_of(KIND_POD, "j-b-0"));
    when_clock_reaches(6);
    ck_assert_ptr_null(object_of(KIND_POD, "j-b-0"));
    ck_assert_str_eq(field_text(object_of(KIND_POD, "j-a-0"), "status.phase"), "Succeeded");
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 0);
}

TEST(a_deployment_shares_one_group_and_replaces_a_pod_that_is_terminating)
{
    given_scenario(DEPLOYMENT "d, annotations: {scheduling.volcano.sh/group-min-member: '2'}}\n"
                              "spec: {replicas: 3, " TEMPLATE "}" /**/
                   DEPLOYMENT "d, annotations: {tephra.sim/at: 20s}}\n"
                              "spec: {replicas: 0, " TEMPLATE "}");
    ck_assert_uint_eq(count_of(KIND_POD), 3);
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 1);
    ck_assert_str_eq(field_text(first_group(), "spec.minResources.cpu"), "2");

    when_bound(name_at(KIND_POD, 0));
    when_evicted(name_at(KIND_POD, 0));
    when_clock_reaches(1);
    ck_assert_uint_eq(count_of(KIND_POD), 4);
    when_clock_reaches(5);
    ck_assert_uint_eq(count_of(KIND_POD), 3);
    when_clock_reaches(20);
    ck_assert_uint_eq(count_of(KIND_POD) + count_of(KIND_POD_GROUP), 0);
}

TEST(a_dumped_deployment_counts_the_pods_that_came_with_it)
{
    given_scenario(POD
                   "d-abc-1, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: "
                   "d-abc, uid: set, controller: true}]}\nspec: {schedulerName: volcano, " ONE_CPU
                   "}" DEPLOYMENT "d}\nspec: {replicas: 2, " TEMPLATE "}");
    ck_assert_uint_eq(count_of(KIND_POD), 2);
    ck_assert(text_starts_with(name_at(KIND_POD, 1), "d-abc-"));
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 1);
    ck_assert_str_eq(name_at(KIND_POD_GROUP, 0), "podgroup-set");
}

TEST(deleting_a_workload_deletes_its_pods_and_its_group)
{
    given_scenario(DEPLOYMENT "d, annotations: {tephra.sim/delete-at: 2s}}\nspec: {" TEMPLATE "}");
    when_bound(name_at(KIND_POD, 0));
    when_clock_reaches(2);
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 0);
    ck_assert_uint_eq(count_of(KIND_POD), 1);
    when_clock_reaches(7);
    ck_assert_uint_eq(count_of(KIND_POD), 0);
}

TEST(a_batch_job_backs_off_after_an_eviction_and_runs_to_its_completions)
{
    given_scenario(BATCH_JOB "j, annotations: {tephra.sim/run-for: 3s}}\n"
                             "spec: {completions: 2, " TEMPLATE "}");
    when_bound(name_at(KIND_POD, 0));
    when_evicted(name_at(KIND_POD, 0));
    when_clock_reaches(10);
    ck_assert_uint_eq(count_of(KIND_POD), 0);
    when_clock_reaches(11);
    when_bound(name_at(KIND_POD, 0));
    when_clock_reaches(14);
    when_bound(name_at(KIND_POD, 1));
    when_clock_reaches(60);
    ck_assert_uint_eq(count_of(KIND_POD), 2);
    ck_assert_uint_eq(count_of(KIND_POD_GROUP), 1);
}

#define STORAGE_CLASS OBJECT("storage.k8s.io/v1", "StorageClass")
#define VOLUME OBJECT("v1", "PersistentVolume")
#define CLAIM OBJECT("v1", "PersistentVolumeClaim")

TEST(a_claim_is_bound_to_the_smallest_volume_that_will_do)
{
    given_scenario(CLAIM "c}\nspec: {resources: {requests: {storage: 2Gi}}}" /**/
                   VOLUME "large}\nspec: {capacity: {storage: 9Gi}}"         /**/
                   VOLUME "fair}\nspec: {capacity: {storage: 3Gi}}"          /**/
                   VOLUME "small}\nspec: {capacity: {storage: 1Gi}}");
    ck_assert_str_eq(field_text(object_of(KIND_VOLUME_CLAIM, "c"), "spec.volumeName"), "fair");
    ck_assert_str_eq(field_text(object_of(KIND_VOLUME, "fair"), "status.phase"), "Bound");
}

TEST(a_claim_that_waits_for_its_consumer_is_provisioned_in_the_zone_of_the_selected_node)
{
    given_scenario(STORAGE_CLASS "s}\nprovisioner: disks\nvolumeBindingMode: WaitForFirstConsumer\n"
                                 "allowedTopologies: [{matchLabelExpressions: [{key: zone}]}]" /**/
                   OBJECT("v1", "Node") "n1, labels: {zone: b}}"                               /**/
                   CLAIM "c}\nspec: {storageClassName: s, resources: {requests: {storage: 1Gi}}}");
    ck_assert_uint_eq(count_of(KIND_VOLUME), 0);
    when_written(
        WRITE_UPDATE, KIND_VOLUME_CLAIM, "c",
        "{\"metadata\":{\"annotations\":{\"volume.kubernetes.io/selected-node\":\"n1\"}}}");
    when_clock_reaches(1);

    const struct doc *claim = object_of(KIND_VOLUME_CLAIM, "c");
    const struct doc *volume = object_of(KIND_VOLUME, field_text(claim, "spec.volumeName"));
    ck_assert_str_eq(annotation_get(claim, "pv.kubernetes.io/bind-completed"), "yes");
    ck_assert_ptr_nonnull(strstr(json_at(volume, "spec.nodeAffinity"),
                                 "{'key':'zone','operator':'In','values':['b']}"));
}
